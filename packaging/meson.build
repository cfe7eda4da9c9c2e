# What `meson install` adds to the program, its plugins and the SDK. No installed file holds the
# prefix, so an installation can be moved.
root = meson.project_source_root()
shared_folder = get_option('datadir') / 'elsewise'
manual_folder = get_option('datadir') / 'doc' / 'elsewise'

install_subdir(root / 'include' / 'elsewise', install_dir: get_option('includedir'))
install_subdir(root / 'examples', install_dir: shared_folder)
install_subdir(root / 'pipelines', install_dir: shared_folder)
install_subdir(root / 'docs', install_dir: manual_folder)
install_man('elsewise.1')
install_data('elsewise.bash', rename: 'elsewise',
             install_dir: get_option('datadir') / 'bash-completion' / 'completions')

blas_folder = openblas.get_variable(pkgconfig: 'libdir', default_value: '')
linking = {
  'version': meson.project_version(),
  'defs': get_option('b_sanitize') == 'none' ? ',-z,defs' : '',
  'blas': (blas_folder == '' ? '' : '-L' + blas_folder + ' ') + '-l:libopenblas.so.0',
}

prefix = '${pcfiledir}/..'
foreach level : get_option('libdir').split('/')
  prefix += '/..'
endforeach
configure_file(input: 'elsewise.pc.in', output: 'elsewise.pc',
  configuration: linking + {
    'includedir': prefix / get_option('includedir'),
    'libdir': '${pcfiledir}/..',
    'plugindir': '${libdir}/elsewise',
  },
  install_dir: get_option('libdir') / 'pkgconfig',
)

configure_file(input: 'libelsewise.pc.in', output: 'libelsewise.pc',
  configuration: linking + {'includedir': prefix / get_option('includedir'), 'libdir': '${pcfiledir}/..'},
  install_dir: get_option('libdir') / 'pkgconfig',
)

# With PKG_CONFIG_PATH=build/packaging, plugins and callers build against the source tree.
configure_file(input: 'elsewise.pc.in', output: 'elsewise-uninstalled.pc',
  configuration: linking + {
    'includedir': root / 'include',
    'libdir': meson.project_build_root() / 'sdk',
    'plugindir': meson.project_build_root() / 'plugins',
  },
)
configure_file(input: 'libelsewise.pc.in', output: 'libelsewise-uninstalled.pc',
  configuration: linking + {'includedir': root / 'include', 'libdir': meson.project_build_root()},
)
