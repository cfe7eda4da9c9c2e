foreach name : ['bnn', 'cfr', 'constant', 'dragonnet', 'ganite', 'linear', 'mlp', 'stack', 'tarnet',
                'tlearner', 'two_part']
  plugin_sources += {name: files(name + '.c')}
endforeach

subdir('auto')
subdir('basis/gp')
subdir('basis/splines')
subdir('bcevae')
subdir('external')
subdir('latent')
subdir('meta')
subdir('trees')
