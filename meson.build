project('elsewise', 'c',
  version: '1.1.0',
  meson_version: '>= 1.0',
  default_options: ['c_std=c11', 'warning_level=2', 'optimization=2', 'debug=false',
                    'b_lundef=true', 'b_asneeded=true', 'libdir=lib'],
)

cc = meson.get_compiler('c')
add_project_arguments(
  '-D_GNU_SOURCE', '-fvisibility=hidden', '-ffunction-sections', '-fdata-sections',
  '-fno-math-errno', '-Wshadow', '-Wstrict-prototypes', '-Wmissing-prototypes', '-Wvla',
  language: 'c',
)
add_project_link_arguments('-Wl,--gc-sections', language: 'c')

maths = cc.find_library('m')
threads = dependency('threads')
openblas = dependency('openblas')
lapacke = dependency('lapacke')
yaml = dependency('yaml-0.1')
jansson = dependency('jansson')
xxhash = dependency('libxxhash')
zlib = dependency('zlib')
libzip = dependency('libzip')

foreach folder : ['bindir', 'libdir', 'includedir']
  assert(not get_option(folder).startswith('/'),
         folder + ' must lie under the prefix, since installed files find each other from there')
endforeach

public_headers = include_directories('include')
plugin_folder = get_option('libdir') / 'elsewise'

subdir('sdk')
subdir('plugins')
subdir('core')
subdir('study')
subdir('report')
subdir('cli')

plugins_from_program = plugin_folder
foreach level : get_option('bindir').split('/')
  plugins_from_program = '..' / plugins_from_program
endforeach
program = declare_dependency(
  link_with: static_library('program', study_sources, report_sources, cli_sources,
                            c_args: '-DPLUGINS_FROM_PROGRAM="@0@"'.format(plugins_from_program),
                            dependencies: core),
  include_directories: include_directories('.'),
  dependencies: core,
)

# These two stand at the top of the build tree, beside the plugins folder.
elsewise = executable('elsewise', 'cli/main.c', dependencies: program, install: true)
libelsewise = shared_library('elsewise',
  link_whole: core_library,
  dependencies: core_libraries,
  soversion: 1,
  install: true,
)

subdir('packaging')
subdir('tests')
subdir('tests/fuzz')
