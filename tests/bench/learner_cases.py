"""What bench_learners.py times: seeded samples of four shapes, and each learner's settings beside its peers'."""

import math
import os
import random
from dataclasses import dataclass

import harness


@dataclass(frozen=True)
class Shape:
    name: str
    rows: int  # the usual number
    columns: int
    sparse: bool


# Any seed but 0 gives other samples in tables of other sizes, to check that gains are not particular to these.
SEED = int(os.environ.get("BENCH_SEED", "0"))


def varied(name, rows, columns):
    if SEED:
        rng = random.Random(f"{SEED} {rows} {columns}")
        step = 250 if name == "dense" else 10  # dense tables are also written as grids of 250 columns
        rows, columns = step * round(rows * rng.uniform(0.7, 1.4) / step), round(columns * rng.uniform(0.7, 1.4))
    return Shape(name, rows, columns, sparse=name == "sparse")


TALL = varied("dense", 5000, 19)
FEW = varied("dense", 1000, 19)
BROAD = varied("dense", 1500, 100)
POLLEN = varied("sparse", 2000, 200)
LAKES = varied("sparse", 500, 200)
WIDE = varied("sparse", 150, 2000)

# The columns before the predictors. `biome` has 20 classes.
HEADER = ["id", "quantity", "presence", "biome"]


def dense_samples(count, columns):
    """Noisy, correlated measurements of either sign, which reflect a few gradients."""
    rng = random.Random(columns + 10000 * SEED)
    loadings = [[rng.gauss(0, 0.4) for _ in range(5)] for _ in range(columns)]
    for _ in range(count):
        a, b, c, d, e = (rng.gauss(0, 1) for _ in range(5))
        quantity = a + math.sin(2 * b) + c * d / 2 + rng.gauss(0, 0.3)
        presence = rng.random() < 1 / (1 + math.exp(-1 - 2 * a + b * b - c * d))
        biome = 4 * min(4, max(0, int(1.5 * a + 2.5))) + 2 * (b > 0) + (c > 0)
        values = (a * p + b * q + c * r + d * s + e * t + rng.gauss(0, 0.4) for p, q, r, s, t in loadings)
        yield [f"{quantity:.5f}", str(int(presence)), f"b{biome:02}", *(f"{value:.5f}" for value in values)]


def sparse_samples(count, columns, folder):
    """Pollen proportions from Varve's own simulation."""
    (folder / "world.yaml").write_text(f"""varve: 1
seed: {41 + SEED}
stages:
  counts: {{uses: simulate, samples: {count}, taxa: {columns}, gradients: 3, classes: 20, tolerance: 0.45, noise: 1}}
""")
    with harness.lines_shown(folder, "world.yaml", "counts") as lines:
        header = next(lines).strip().split(",")
        targets = [header.index(name) for name in ("gradient1", "presence", "biome")]
        shares = {str(grains): f"{grains / 300:.6g}" for grains in range(301)}
        for line in lines:
            cells = line.strip().split(",")
            yield [*(cells[at] for at in targets), *(shares[cell] for cell in cells[-columns:])]


@dataclass
class Case:
    learner: str
    settings: str
    shape: Shape
    target: str
    peers: dict  # for each package, the expression that makes its model
    folds: str = "kfold"  # five, or `loo`
    jobs: tuple = ("fit", "validate", "predict")
    slow: tuple = ()  # peers that are not the fastest at ten times the samples, or would take minutes
    floor: bool = False  # the peer does less than Varve, since none here does the same


def scikit(model, intelex=True):
    return dict.fromkeys(["sklearn", "sklearnex"] if intelex else ["sklearn"], model)


def forest(shape, target, features):
    kind = "Regressor" if target == "quantity" else "Classifier"
    peers = scikit(f"RandomForest{kind}(30, max_features={features}, random_state=1)")
    peers["ranger"] = f"ranger(x = x, y = y, num.trees = 30, mtry = {features}, min.node.size = 1, oob.error = FALSE)"
    return Case("forest", f"trees: 30, max_features: {features}, min_split: 2", shape, target, peers, slow=("sklearn", "ranger"))


def knn(shape, target):
    return Case("knn", "k: 5", shape, target, scikit("KNeighborsClassifier(5)"), slow=("sklearn",) * (shape is TALL))


def lda(shape):
    peers = scikit("LinearDiscriminantAnalysis(solver='lsqr')", intelex=False)
    return Case("lda", "", shape, "biome", peers if shape.sparse else {**peers, "MASS": "lda(x, y)"}, slow=("MASS",))


def logistic(shape, target, cost):
    peers = scikit(f"LogisticRegression(C={cost}, max_iter=1000)")
    return Case("logistic", f"C: {cost}", shape, target, peers, slow=("sklearnex",) * (target == "biome"))


def mlp(shape, target):
    model = "MLPClassifier(50, batch_size=32, max_iter=5, learning_rate_init=0.003, random_state=1)"
    return Case("mlp", "hidden: 50, epochs: 5, learning_rate: 0.003", shape, target, scikit(model, intelex=False))


def svm(shape, target):
    """Varve always calibrates a classifier's probabilities, and always standardises a quantity."""
    gamma = 10 if shape.sparse else 0.05
    if target == "quantity":
        peers = scikit(f"SVR(gamma={gamma}, epsilon=0.1 * y.std(), C=y.std())")
        peers["e1071"] = f"svm(x, y, gamma = {gamma}, scale = FALSE, epsilon = 0.1 * sd(y), cost = sd(y), fitted = FALSE)"
    else:
        peers = scikit(f"SVC(gamma={gamma}, probability=True, random_state=1)")
    return Case("svm", f"gamma: {gamma}", shape, target, peers, slow=("sklearn", "e1071"))


def tree(shape, target):
    kind = "Regressor" if target == "quantity" else "Classifier"
    return Case("tree", "", shape, target, scikit(f"DecisionTree{kind}(random_state=1)", intelex=False))


def transfer(learner, settings, model, **rest):
    return [
        Case(learner, settings, POLLEN, "quantity", {"rioja": model}, **rest),
        Case(learner, settings, LAKES, "quantity", {"rioja": model}, "loo", ("validate",), **rest),
    ]


def ordination(method, shape, call):
    constraints = ", constraints: [quantity], permutations: 0" if method == "cca" else ""
    return Case("ordinate", f"method: {method}{constraints}", shape, "quantity", {"vegan": call}, jobs=("fit",), slow=("vegan",) * (shape is WIDE))


# Taxon j belongs to the biome j modulo 20.
SCHEME = "taxa: {%s}, biomes: {%s}" % (
    ", ".join(f"x{j}: [t{j % 20}]" for j in range(POLLEN.columns)),
    ", ".join(f"{chr(ord('A') + b)}: [t{b}]" for b in range(20)),
)
# The squared chord distance is the squared Euclidean one between roots, so scikit-learn can do MAT, far faster than rioja.
ANALOGUES = scikit("make_pipeline(FunctionTransformer(numpy.sqrt), KNeighborsRegressor(5))")

CASES = [
    Case("bayes", "", TALL, "presence", scikit("GaussianNB()", intelex=False)),
    Case("bayes", "distribution: multinomial, alpha: 0.01", WIDE, "biome", scikit("MultinomialNB(alpha=0.01)", False)),
    Case("biomization", SCHEME, POLLEN, "biome", {"sklearn": "Affinities()"}, jobs=("predict",), floor=True),
    forest(TALL, "presence", 4),
    forest(BROAD, "quantity", 33),
    forest(POLLEN, "biome", 14),
    forest(WIDE, "biome", 44),
    Case("glm", "", TALL, "presence", {"stats": "glm.fit(cbind(1, x), y, family = binomial())",
                                       **scikit("LogisticRegression(penalty=None, solver='newton-cholesky')", False)}),
    Case("glm", "", BROAD, "quantity", scikit("LinearRegression()")),
    knn(TALL, "presence"),
    knn(BROAD, "biome"),
    knn(WIDE, "biome"),
    lda(BROAD),
    lda(POLLEN),
    logistic(TALL, "presence", 1),
    logistic(BROAD, "biome", 1),
    logistic(WIDE, "biome", 100),
    Case("mars", "", TALL, "quantity", {"earth": "earth(x, y)"}),
    Case("mat", "k: 5", POLLEN, "quantity", ANALOGUES),
    Case("maxent", "", FEW, "presence", {"maxnet": "maxnet(y, as.data.frame(x))"}, slow=("maxnet",)),
    mlp(TALL, "presence"),
    mlp(POLLEN, "biome"),
    svm(FEW, "presence"),
    svm(FEW, "quantity"),
    svm(WIDE, "biome"),
    tree(TALL, "quantity"),
    tree(POLLEN, "biome"),
    *transfer("wa", "", "WA.fit(x, y, lean = TRUE)"),
    *transfer("wapls", "components: 3", "WAPLS.fit(x, y, npls = 3, lean = TRUE)"),
    *transfer("twapls", "components: 3", "WAPLS.fit(x, y, npls = 3, lean = TRUE)", floor=True),
    ordination("dca", POLLEN, "decorana(x)"),
    ordination("pca", POLLEN, "rda(x)"),
    ordination("pca", WIDE, "rda(x)"),
    ordination("cca", POLLEN, "cca(x, y)"),
]
