"""What a user would write in place of each command. Each script imports only what it needs."""

from benchmarks.harness import THREADS

READ = """
import pickle, sys
import numpy as np, pandas as pd
texts = ["home", "purpose", "job", "channel", "region", "loan"]
X = pd.read_csv(sys.argv[1], dtype=dict.fromkeys(texts, "category"))
y = (X.pop("loan") == "default").to_numpy()
"""
LOAD = """
import lightgbm
model = lightgbm.Booster(model_file="stumps.txt")
"""
SCORE = f"""{READ}{LOAD}
p = model.predict(X, num_threads={THREADS})
"""
# The bands of the columns that the stumps test, and the training rows' shares in them.
BANDS = """
edges, shares = pickle.load(open("bands.pickle", "rb"))
bands = {name: X[name] if own is None else pd.cut(X[name], own) for name, own in edges.items()}
"""
CODES = """
codes = X.assign(**{name: X[name].cat.codes for name in X.select_dtypes("category")})
"""

FIRST_MODELS = f"""{READ}{CODES}
import lightgbm
from sklearn.tree import DecisionTreeClassifier
stumps = lightgbm.LGBMClassifier(n_estimators=20, num_leaves=2, learning_rate=1, verbose=-1)
stumps.fit(X, y).booster_.save_model("stumps.txt")
pickle.dump(DecisionTreeClassifier().fit(codes, y), open("tree.pickle", "wb"))
quartiles = lambda values: [-np.inf, *np.unique(values.quantile([0.25, 0.5, 0.75])), np.inf]
X["score"] = stumps.predict_proba(X)[:, 1]
tested = X.columns[[*(stumps.feature_importances_ > 0), True]]
edges = {{name: None if name in texts else quartiles(X[name]) for name in tested}}
shares = {{
    name: (X[name] if own is None else pd.cut(X[name], own)).value_counts(normalize=True)
    for name, own in edges.items()
}}
score = edges.pop("score"), shares.pop("score")
pickle.dump((edges, shares), open("bands.pickle", "wb"))
pickle.dump(score, open("score.pickle", "wb"))
"""

# As `glasstree fit` does, it measures by five folds or one hold-out, and then fits all rows.
FIT = f"""{READ}
import lightgbm
from sklearn.model_selection import ShuffleSplit, cross_val_score
model = lightgbm.LGBMClassifier(n_jobs={THREADS}, verbose=-1)
folds = 5 if len(X) <= 20_000 else ShuffleSplit(1, test_size=0.2)
print(cross_val_score(model, X, y, cv=folds, scoring="roc_auc").mean())
model.fit(X, y)
"""
PREDICT = f"""{SCORE}
columns = dict(prediction=np.where(p > 0.5, "default", "repaid"), default=p, repaid=1 - p)
pd.DataFrame(columns).to_csv("theirs.csv", index=False)
"""
EVALUATE = f"""{SCORE}
from sklearn import metrics
print(metrics.roc_auc_score(y, p), metrics.log_loss(y, p), metrics.confusion_matrix(y, p > 0.5))
"""
DRIFT = f"""{SCORE}{BANDS}
cuts, shares["score"] = pickle.load(open("score.pickle", "rb"))
for name, values in (bands | dict(score=pd.cut(pd.Series(p), cuts))).items():
    then, now = shares[name].clip(1e-4), values.value_counts(normalize=True).clip(1e-4)
    print(name, ((now - then) * np.log(now / then)).sum())
"""
CUTOFFS = f"""{SCORE}
print(pd.Series(y).groupby(-p.round(2)).agg(["size", "sum"]).cumsum())
"""
EXPLAIN = f"""{READ}{LOAD}
effects = model.predict(X, pred_contrib=True, num_threads={THREADS})[:, :-1]
top = np.argsort(-effects)[:, :4]
lines = dict(row=np.arange(len(X)).repeat(4), column=X.columns[top.ravel()])
lines["effect"] = np.take_along_axis(effects, top, 1).ravel()
pd.DataFrame(lines).to_csv("theirs.csv", index=False)
"""
COUNT = f"""{READ}{BANDS}
for values in bands.values():
    print(pd.Series(y).groupby(values).agg(["size", "mean"]))
"""
REFIT = f"""{READ}{BANDS}
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
bands["age"] = pd.cut(X["age"], [0, 30, 45, 60, np.inf])
dummies = pd.get_dummies(pd.DataFrame(bands))
model = LogisticRegression().fit(dummies, y)
print((model.coef_ * 20 / np.log(2)).round(), roc_auc_score(y, model.decision_function(dummies)))
"""
# scikit-learn prunes only as it fits, so the size is chosen among five refits.
PRUNE = f"""{READ}{CODES}
from sklearn.tree import DecisionTreeClassifier
held_out, labels = codes, y
sys.argv[1] = "loans-5000-1.csv"{READ}{CODES}
for alpha in 1e-4, 3e-4, 1e-3, 3e-3, 1e-2:
    print(DecisionTreeClassifier(ccp_alpha=alpha).fit(codes, y).score(held_out, labels))
"""
COMPARE = f"""{SCORE}{CODES}
from sklearn import metrics
for own in p, pickle.load(open("tree.pickle", "rb")).predict_proba(codes)[:, 1]:
    print(metrics.roc_auc_score(y, own), metrics.log_loss(y, own))
"""
REPORT = f"""{EVALUATE}{BANDS}
from matplotlib.figure import Figure
from sklearn.calibration import calibration_curve
figure = Figure(figsize=(8, 20))
roc, calibration, *others = figure.subplots(2 + len(bands))
roc.plot(*metrics.roc_curve(y, p)[:2])
calibration.plot(*calibration_curve(y, p, n_bins=10))
for axes, values in zip(others, bands.values()):
    rates = pd.Series(y).groupby(values).mean()
    axes.bar(rates.index.astype(str), rates)
figure.savefig("theirs.svg")
"""
SHOW = f"{LOAD}print(model.trees_to_dataframe())"
EXPORT = f"{LOAD}print(model.dump_model())"

LIGHTGBM, SCIKIT = "pandas and LightGBM", "pandas and scikit-learn"
#: By command, the peer's name and its script.
SCRIPTS = {
    "fit": (LIGHTGBM, FIT),
    "predict": (LIGHTGBM, PREDICT),
    "evaluate": (LIGHTGBM, EVALUATE),
    "drift": (LIGHTGBM, DRIFT),
    "cutoffs": (LIGHTGBM, CUTOFFS),
    "explain": (LIGHTGBM, EXPLAIN),
    "bands": ("pandas", COUNT),
    "rules": ("pandas", COUNT),
    "edit": (SCIKIT, REFIT),
    "points": (SCIKIT, REFIT),
    "prune": (SCIKIT, PRUNE),
    "compare": (LIGHTGBM, COMPARE),
    "report": (f"{LIGHTGBM}, with matplotlib", REPORT),
    "show": ("LightGBM", SHOW),
    "export": ("LightGBM", EXPORT),
}
