report_sources = files(
  'answer.c', 'axis.c', 'chart.c', 'effects.c', 'frame.c', 'grid.c', 'marked.c', 'models.c',
  'notes.c', 'page.c', 'report.c', 'scores.c', 'subject.c', 'sweeps.c', 'terminal.c', 'verdicts.c',
)
