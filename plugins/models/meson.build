foreach name : ['bnn', 'cfr', 'constant', 'dragonnet', 'ganite', 'linear', 'mlp', 'stack',
                'tarnet', 'tlearner']
  plugin_sources += {name: files(name + '.c')}
endforeach

subdir('auto')
subdir('bcevae')
subdir('external')
subdir('gp')
subdir('latent')
subdir('trees')
