foreach name : ['bootstrap', 'ensemble', 'monte_carlo', 'point']
  plugin_sources += {name: files(name + '.c', 'pool.c')}
endforeach
