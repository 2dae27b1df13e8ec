import os

# Whether a progress bar appears depends on the machine, so none may reach a lesson's output.
os.environ["TQDM_DISABLE"] = "1"
