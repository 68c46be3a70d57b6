from evogym_physics.errors import InputError


class VideoRecorder:
    def __init__(self, *arguments: object, **options: object) -> None:
        raise InputError(
            'the stand-in for the old gym records no videos. Collect env.render(mode="img"), and'
            " save the images with Pillow or imageio."
        )
