"""350 candidates of seven classifiers on ten folds of the African pollen, beside scikit-learn, on one thread.

Varve's time is that of the whole `tune` command, with its dataset cached. scikit-learn's is that of its fits
and predictions alone, which takes about ten minutes. Name learners as arguments to run only those.
"""

import csv
import json
import sys
from collections import defaultdict
from pathlib import Path

import harness

REFERENCE = "reference/biome-classifiers/"

RECIPE = """varve: 1
stages:
  pollen: {{uses: ingest, file: {pollen}, id: OSN, taxa: {{from: ACANTHACEA}}, units: percent}}
  parts: {{uses: ingest, file: {parts}, id: OSN, taxa: none}}
  biomes: {{uses: filter_samples, data: pollen, min_class_size: {{BIO_N: 10}}}}
  taxa: {{uses: filter_taxa, data: biomes, min_peak: 3}}
  shares: {{uses: normalize, data: taxa, to: proportion, resum: false}}
  samples: {{uses: join, data: shares, with: parts}}
  holdout: {{uses: split, data: samples, method: column, column: set, test: test}}
  search:
    uses: tune
    data: samples
    target: BIO_N
    split: holdout
    fold_column: fold
    learner: {learner}
    candidates: {candidates}
"""


def rows(path):
    with open(path) as file:
        return list(csv.DictReader(file))


def main():
    pollen, parts = harness.shared("data/africa/OlsenVeg.csv"), harness.shared(REFERENCE + "split.csv")
    candidates = defaultdict(lambda: defaultdict(dict))
    for row in rows(harness.shared(REFERENCE + "search_candidates.csv")):
        candidates[row["learner"]][row["candidate"]][row["setting"]] = row["value"]
    reference = rows(harness.shared(REFERENCE + "search_scores.csv"))
    installed = harness.has_python("sklearn")
    ours_in_all = theirs_in_all = 0
    for learner in sys.argv[1:] or candidates:
        listed = json.dumps(list(candidates[learner].values()))
        with harness.scratch() as name:
            folder = Path(name)
            text = RECIPE.format(pollen=json.dumps(str(pollen)), parts=json.dumps(str(parts)), learner=learner, candidates=listed)
            (folder / "recipe.yaml").write_text(text)
            ours = harness.varve_stage(folder, "search", ready=["holdout"], repeats=2)
            best = float(rows(folder / "results/recipe/search/best.csv")[0]["score"])
        peer = [harness.PYTHON, harness.HERE / "peers/search.py", pollen, parts, learner, listed]
        theirs = json.loads(harness.timed(peer).output) if installed else {"seconds": None}
        harness.compare(f"{learner}, 50 candidates on 10 folds", ours.wall, {"scikit-learn": theirs["seconds"]}, target=3)
        published = max(float(row["cv_accuracy"]) for row in reference if row["learner"] == learner)
        print(f"  best accuracy {best:.4f}, reference {published:.4f}: {'met' if best >= published - 0.015 else 'MISSED'}"
              + (f"; scikit-learn here {theirs['best']:.4f}" if installed else ""))
        ours_in_all += ours.wall
        theirs_in_all += theirs["seconds"] or 0
    harness.compare("in all", ours_in_all, {"scikit-learn": theirs_in_all or None}, target=10)


if __name__ == "__main__":
    main()
