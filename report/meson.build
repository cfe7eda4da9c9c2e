report_sources = files(
  'answer.c', 'axis.c', 'chart.c', 'columns.c', 'effects.c', 'estimators.c', 'findings.c',
  'frame.c', 'grid.c', 'marked.c', 'models.c', 'notes.c', 'page.c', 'plots.c', 'report.c',
  'scores.c', 'subject.c', 'sweeps.c', 'terminal.c', 'verdicts.c',
)
