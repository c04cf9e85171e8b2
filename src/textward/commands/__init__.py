"""The command line, a file for each verb. Hydra turns it into specs here, and is used no further down."""
