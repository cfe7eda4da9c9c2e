foreach name : ['ensemble', 'monte_carlo', 'point']
  plugin_sources += {name: files(name + '.c', 'pool.c')}
endforeach
plugin_sources += {'bootstrap': files('bootstrap.c', 'pool.c', 'resample.c')}
