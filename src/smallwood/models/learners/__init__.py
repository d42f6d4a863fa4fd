"""One interface to the survey forest and to any scikit-learn regressor."""

from smallwood.models.learners.interface import Ensemble, Singles, Training
from smallwood.models.learners.settings import Learner

__all__ = ["Ensemble", "Learner", "Singles", "Training"]
