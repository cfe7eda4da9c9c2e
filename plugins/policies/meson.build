foreach name : ['fragile', 'information', 'propensity_quantiles', 'propensity_trimming', 'random']
  plugin_sources += {name: files(name + '.c')}
endforeach
foreach name : ['decision', 'epistemic', 'predictive']
  plugin_sources += {name: files(name + '.c', 'contrast.c')}
endforeach
plugin_sources += {'novelty': files(
  'contrast.c', 'novelty/groups.c', 'novelty/holes.c', 'novelty/neighbours.c',
  'novelty/novelty.c',
)}
