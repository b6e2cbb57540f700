import os

# A bug of ours in a child process would otherwise only make a snapshot unknown.
os.environ["PASSBLAME_STRICT"] = "1"
