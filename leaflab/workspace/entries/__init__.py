"""The content of each kind of record.

Revision numbers decide which record is the newest, because a field computer's clock may be wrong.
"""
