foreach name : ['bnn', 'cfr', 'constant', 'dragonnet', 'ganite', 'linear', 'mlp', 'stack', 'tarnet',
                'tlearner', 'two_part']
  plugin_sources += {name: files(name + '.c')}
endforeach

subdir('auto')
subdir('bcevae')
subdir('external')
subdir('gp')
subdir('latent')
subdir('meta')
subdir('splines')
subdir('trees')
