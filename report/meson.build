report_sources = files(
  'answer.c', 'axis.c', 'chart.c', 'columns.c', 'effects.c', 'estimators.c', 'findings.c',
  'figure_files.c', 'paper.c', 'typeset.c',
  'frame.c', 'grid.c', 'marked.c', 'models.c', 'notes.c', 'page.c', 'plots.c', 'report.c',
  'scores.c', 'subject.c', 'sweeps.c', 'terminal.c', 'verdicts.c',
)
