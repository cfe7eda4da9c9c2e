dbarts_script = custom_target(input: ['quote.sed', 'bridge.R'], output: 'dbarts_script.h',
                              command: ['sed', '-f', '@INPUT@'], capture: true)
plugin_sources += {'dbarts': [files('dbarts.c'), dbarts_script]}
