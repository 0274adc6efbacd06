"""Find the arguments of a text with the bundled miner, and draw them as a map.

The miner marks each passage that argues, and tells which one supports or attacks which.
"""

from pathlib import Path

from skarg import ArgumentMiner
from skarg.plotting import write_html

text = (Path(__file__).parent / "data" / "letter.txt").read_text("utf-8")
miner = ArgumentMiner.pretrained()
(letter,) = miner.predict([text])

for number, component in enumerate(letter.components, 1):
    print(f"{number}. [{component.attributes['role']}] {component.text}")
for link in letter.links:
    print(f"{link.source + 1} {link.label} {link.target + 1} (probability {link.probability:.2f})")

write_html([letter], "map.html", miner.explain([letter]), link_threshold=miner.link_threshold_)
