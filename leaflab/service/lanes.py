"""Jobs wait in separate queues, called lanes, so that a long batch never delays a correction or a scan."""

SCANS = "lane:scans"
FILES = "lane:sheets"
REVIEW = "lane:review"
BATCH = "lane:batch"
OTHER_WORK = "lane:trials"
LANES = (SCANS, FILES, REVIEW, BATCH, OTHER_WORK)
