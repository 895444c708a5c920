"""In the source, because an editable install's metadata is stale after a pull and reruns go by this."""

VERSION = "0.3.0"
