"""Tell who is for a proposal, who is against it and why, from a table of comments.

The result is one page, on which every number opens the comments behind it.
"""

from pathlib import Path

from skarg.discussions import summarize
from skarg.plotting import write_summary

comments = Path(__file__).parent / "data" / "comments.csv"
summary = summarize(comments, "The town should keep its swimming pool open", by="district")

print(", ".join(f"{count} {stance}" for stance, count in summary.counts.items() if count))
for row in summary.reasons.itertuples():
    print(f"{row.comments:3} {row.stance:8} {row.reason}")

write_summary(summary, "summary.html")
