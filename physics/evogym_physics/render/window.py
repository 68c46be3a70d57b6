"""A window that shows one picture after another."""

import contextlib

from PIL import Image

from evogym_physics.errors import InputError

_WITHOUT = 'Or use the render mode "rgb_array", which gives images.'


class Window:
    """Opens at once. After the user has closed it, it shows nothing more.

    Raises:
        InputError: without Tk, or without a display.
    """

    def __init__(self, title: str) -> None:
        try:
            import tkinter

            from PIL import ImageTk
        except ImportError:
            raise InputError(
                "there is no window without Tk. Install it: `apt install python3-tk`,"
                f" `brew install python-tk` or `conda install tk`. {_WITHOUT}"
            ) from None
        try:
            self._root = tkinter.Tk()
        except tkinter.TclError as error:
            raise InputError(
                f"there is no window without a display ({error}). Use `ssh -X`, or install xvfb"
                f" and run under `xvfb-run`. {_WITHOUT}"
            ) from None
        self._root.title(title)
        self._label = tkinter.Label(self._root, borderwidth=0)
        self._label.pack()
        self._photo_of, self._closed_error = ImageTk.PhotoImage, tkinter.TclError

    def show(self, image: Image.Image) -> None:
        with contextlib.suppress(self._closed_error):
            if self._label.winfo_exists():
                self._photo = self._photo_of(image, master=self._root)  # Tk keeps no reference
                self._label.configure(image=self._photo)
                self._root.update()

    def position(self) -> list[int]:
        return [self._root.winfo_x(), self._root.winfo_y()]

    def close(self) -> None:
        with contextlib.suppress(self._closed_error):
            self._root.destroy()
