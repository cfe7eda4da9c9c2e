test_sources += {'discontinuity': files(
  'checks.c', 'estimates.c', 'published.c', 'refusals.c', 'study.c',
)}
