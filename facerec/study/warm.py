"""What a new worker imports while the main process is still planning the run."""

import facerec.recognition.dct
import facerec.study.sighting
import facerec.study.trials  # noqa: F401
