"""The paper's table of errors and its bar chart of utilities."""

from matplotlib.figure import Figure

from benchmarks.dalvi.protocol import RESULTS

BARS = {
    ("unedited", "naive Bayes"): "0.75",
    ("attacked", "naive Bayes"): "0.15",
    ("attacked", "aware, paper"): "tab:blue",
    ("attacked", "aware, default"): "tab:orange",
}


def report(totals, name, title):
    """Print the errors and utilities, and write them and their chart to `results/`."""
    by_penalty = totals.unstack("penalty").reindex(totals.index.droplevel("penalty").unique())
    print(f"{title}\n{by_penalty[['missed', 'blocked', 'utility']].round(3).to_string()}")
    print(f"\nWords, on average\n{totals.words.groupby(['scenario', 'penalty']).mean().unstack()}")
    print(f"\nMessages that hit the cap on queries: {totals.capped.sum()}")
    RESULTS.mkdir(exist_ok=True)
    totals.to_csv(RESULTS / f"{name}.csv")
    chart(totals.utility, title).savefig(RESULTS / f"{name}.png")
    print(f"Wrote {RESULTS / name}.csv and .png")


def chart(utility, title):
    penalties = utility.index.unique("penalty")
    figure = Figure(figsize=(4 + 2.5 * len(penalties), 4), layout="constrained")
    panels = figure.subplots(1, len(penalties), sharey=True, squeeze=False)[0]
    for axes, penalty in zip(panels, penalties, strict=True):
        bars = utility.xs(penalty, level="penalty").unstack(["mail", "classifier"])[list(BARS)]
        bars = bars.reindex(utility.index.unique("scenario"))
        bars.columns = [f"{classifier} ({mail} mail)" for mail, classifier in BARS]
        bars.plot.bar(ax=axes, color=list(BARS.values()), rot=0, legend=False, width=0.8)
        axes.axhline(0, color="black", linewidth=0.8)
        axes.set(title=f"blocked ham: -{penalty}", xlabel="", ylabel="mean utility")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=2)
    figure.suptitle(title)
    return figure
