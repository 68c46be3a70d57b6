from typing import Any

import numpy as np

from ..core import ActionWrapper


class ClipAction(ActionWrapper):
    def action(self, action: Any) -> Any:
        return np.clip(action, self.action_space.low, self.action_space.high)
