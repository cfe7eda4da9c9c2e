foreach name : ['fragile', 'propensity_quantiles', 'propensity_trimming', 'random']
  plugin_sources += {name: files(name + '.c')}
endforeach
foreach name : ['epistemic', 'predictive']
  plugin_sources += {name: files(name + '.c', 'contrast.c')}
endforeach
