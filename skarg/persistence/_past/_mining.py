"""From format 2 to format 3, for the miner and its segmenter."""

from skarg._utils.composites import last_step
from skarg.persistence._past._tables import State

_DEFAULT_WINDOW = 100


def to_format_3(estimator: str, parameters: State, fitted: State) -> None:
    """Make ``link_window`` the link predictor's window, and give the usual link to its step."""
    if estimator != "ArgumentMiner":
        return
    parameters.pop("fine_tune")  # The fitted parts hold the encoder that it made.
    parameters["n_jobs"] = None
    parameters["faithful"] = False
    if "usual_link" in fitted:
        step = "label_and_link" if fitted["joint"] else "link"
        fitted["learned"] = {step: fitted.pop("usual_link")}
    own = getattr(last_step(fitted.get("linker")), "window", _DEFAULT_WINDOW)
    # Any other size stays, as does the miner's size for a linker whose own window is None.
    if parameters["link_window"] == own == _DEFAULT_WINDOW:
        parameters["link_window"] = None
