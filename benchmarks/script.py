"""What someone would write in place of `whytree fit`. Usage: script.py DATA [MAX_DEPTH]."""

import sys

import pandas as pd
from sklearn.tree import DecisionTreeClassifier, export_text

table = pd.read_csv(sys.argv[1])
X, y = pd.get_dummies(table.iloc[:, :-1]), table.iloc[:, -1]
model = DecisionTreeClassifier(max_depth=int(sys.argv[2]) if sys.argv[2:] else None).fit(X, y)
print(export_text(model, feature_names=list(X.columns)))
