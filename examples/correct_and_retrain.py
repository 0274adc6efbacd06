"""Mine some texts, correct the result in an annotation tool, and adapt the miner to it."""

from skarg import ArgumentMiner
from skarg.datasets import load_sample
from skarg.io import read_doccano, write_doccano

ours, unseen = load_sample("train").documents[:10], load_sample("test").documents
miner = ArgumentMiner.pretrained()

# Import this file into doccano. A warning lists what its format cannot hold, such as probabilities.
write_doccano(miner.predict([document.text for document in ours]), "to-correct.jsonl")

# Here the sample's annotations stand in for the file that you would export after correcting.
write_doccano(ours, "corrected.jsonl")

# With warm_start the miner goes on from what it knows, and takes over the labels of the file.
miner.set_params(warm_start=True, random_state=0).fit(read_doccano("corrected.jsonl"))
print(f"Labels: {', '.join(miner.classes_)}. Score on unseen texts: {miner.score(unseen):.2f}")
print(miner.predict([unseen[0].text])[0].to_frame()[["label", "text"]])
