"""The commands. Each lives in the file of its name, which is imported only when it runs."""

from cyclopts import App, Parameter

from glasstree import __version__

COMMANDS = {
    "fit": "Learn a model from a table, print it and measure it.",
    "show": "Print or draw a saved model.",
    "bands": "List each column's bands, with their rates and weights of evidence.",
    "points": "Turn a saved model into whole points, on a credit or a bedside scale.",
    "predict": "Score the rows of a table.",
    "evaluate": "Measure a saved model on labelled rows.",
    "cutoffs": "Show what each threshold would catch and miss, and find the best.",
    "drift": "Compare new rows with those that a saved model was fitted on.",
    "explain": "Show how each row's score adds up, or the main reasons for it.",
    "rules": "List a saved model's rules, with their support.",
    "report": "Write one HTML page to check and sign.",
    "edit": "Change a saved model's bands, rules or threshold, and refit it.",
    "prune": "Prune a saved model, and show its error before and after.",
    "compare": "Compare saved models, or every learner against gradient boosting.",
    "export": "Write a saved model as SQL, Python, C, PMML, ONNX or DOT.",
    "import": "Turn the text that Weka prints for an ADTree into a saved model.",
}

app = App(
    name="glasstree",
    help="Tree models small enough to read, check and sign.",
    help_format="plaintext",
    version=__version__,
    default_parameter=Parameter(negative=()),
    print_error=False,
    exit_on_error=False,
    suppress_keyboard_interrupt=False,
    result_action="return_none",
)
for place, (name, summary) in enumerate(COMMANDS.items()):
    module = "import_" if name == "import" else name
    app.command(f"glasstree.cli.commands.{module}:run", name=name, help=summary, sort_key=place)
