# One shared object for each name, all built into one folder.
plugin_sources = {}

# Datasets
plugin_sources += {'csv': files('datasets/csv.c')}
plugin_sources += {'ihdp': files('datasets/ihdp.c')}
plugin_sources += {'acic2016': files('datasets/acic2016.c')}
plugin_sources += {'cemnist': files('datasets/cemnist.c')}
plugin_sources += {'synthetic': files('datasets/synthetic/synthetic.c', 'datasets/synthetic/oracle.c')}
plugin_sources += {'recsim': files('datasets/recsim.c')}
plugin_sources += {'overlap': files('datasets/overlap.c')}

# Models: baselines
plugin_sources += {'constant': files('models/constant.c')}
plugin_sources += {'linear': files('models/linear.c')}
plugin_sources += {'mlp': files('models/mlp.c')}

# Models: hidden confounders
fohl_sources = files('models/fohl/fohl.c', 'models/fohl/decoders.c', 'models/fohl/inference.c')
plugin_sources += {'fohl': fohl_sources + files('models/fohl/fit.c', 'models/fohl/choices.c')}
plugin_sources += {'cevae': files('models/cevae.c')}
plugin_sources += {'deconfounder': files('models/deconfounder.c')}
plugin_sources += {'dscm': files('models/dscm.c')}
plugin_sources += {'vcp': files('models/vcp.c')}

# Models: uncertainty-aware networks
plugin_sources += {'tlearner': files('models/tlearner.c')}
plugin_sources += {'tarnet': files('models/tarnet.c')}
plugin_sources += {'cfr': files('models/cfr.c')}
plugin_sources += {'dragonnet': files('models/dragonnet.c')}
plugin_sources += {'bcevae': files('models/bcevae/bcevae.c', 'models/bcevae/covariates.c')}
plugin_sources += {'bnn': files('models/bnn.c')}
plugin_sources += {'ganite': files('models/ganite.c')}

# Models: trees and bridges
plugin_sources += {'bart': files('models/bart/bart.c', 'models/bart/forest.c', 'models/bart/noise.c', 'models/bart/sampler.c', 'models/bart/tree.c')}
plugin_sources += {'boosting': files('models/boosting/boosting.c', 'models/boosting/grow.c', 'models/boosting/start.c', 'models/boosting/terms.c')}
plugin_sources += {'process': files('models/process.c')}
plugin_sources += {'dbarts': [files('models/dbarts/dbarts.c'), custom_target(input: ['models/dbarts/quote.sed', 'models/dbarts/bridge.R'], output: 'dbarts_script.h', command: ['sed', '-f', '@INPUT@'], capture: true)]}

# Models: the default
gp_sources = files('models/gp/archive.c', 'models/gp/basis.c', 'models/gp/columns.c',
                   'models/gp/index.c', 'models/gp/inducing.c', 'models/gp/lengths.c',
                   'models/gp/minimise.c', 'models/gp/posterior.c', 'models/gp/predict.c',
                   'models/gp/search.c', 'models/gp/surface.c', 'models/gp/training.c')
plugin_sources += {'gp': [files('models/gp/gp.c'), gp_sources]}
plugin_sources += {'auto': files('models/auto/auto.c', 'models/auto/calibration.c', 'models/auto/heterogeneity.c', 'models/auto/pool.c', 'models/auto/stacking.c', 'models/auto/validation.c')}

# Samplers
plugin_sources += {'bootstrap': files('samplers/bootstrap.c')}
plugin_sources += {'ensemble': files('samplers/ensemble.c')}
plugin_sources += {'monte_carlo': files('samplers/monte_carlo.c')}
plugin_sources += {'point': files('samplers/point.c')}

# Policies
plugin_sources += {'epistemic': files('policies/epistemic.c')}
plugin_sources += {'predictive': files('policies/predictive.c')}
plugin_sources += {'propensity_quantiles': files('policies/propensity_quantiles.c')}
plugin_sources += {'propensity_trimming': files('policies/propensity_trimming.c')}
plugin_sources += {'random': files('policies/random.c')}

plugins = []
foreach name, sources : plugin_sources
  plugins += shared_module(name, sources,
    name_prefix: '',
    dependencies: sdk,
    link_args: get_option('b_sanitize') == 'none' ? ['-Wl,-z,defs'] : [],
    install: true,
    install_dir: plugin_folder,
  )
endforeach

plugins += import('fs').copyfile('defaults.yaml', install: true, install_dir: plugin_folder)
