"""The version of leaflab. A rerun reuses only results of the same version.

It is kept here because the metadata of an editable install is out of date after `git pull`.
"""

VERSION = "0.4.0"
