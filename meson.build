project('elsewise', 'c',
  version: '1.2.0',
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

subdir('packaging/libraries')

foreach folder : ['bindir', 'libdir', 'includedir']
  assert(not get_option(folder).startswith('/'),
         folder + ' must lie under the prefix, since installed files find each other from there')
endforeach

public_headers = include_directories('include')
program_folder = get_option('bindir')
library_folder = get_option('libdir')
plugin_folder = library_folder / 'elsewise'

plugins_from_program = plugin_folder
foreach level : program_folder.split('/')
  plugins_from_program = '..' / plugins_from_program
endforeach

# A language's package holds the program, the library and the plugins as the build tree does.
package = get_option('package')
static_sdk_args = []
if package == 'python'
  python = import('python').find_installation(pure: false)
  program_folder = python.get_install_dir() / 'elsewise' / 'engine'
  library_folder = program_folder
  plugin_folder = program_folder / 'plugins'
elif package == 'r'
  # Padding each plugin to whole pages would add a tenth to a size that CRAN limits.
  # So would the tables for unwinding, which `configure` strips.
  add_project_link_arguments('-Wl,-z,noseparate-code,--no-eh-frame-hdr', language: 'c')
  # The SDK's functions are visible in this build, but only its shared copy is to export them.
  static_sdk_args = ['-Wl,--exclude-libs,libelsewise-sdk.a']
endif

subdir('sdk')
subdir('table')
subdir('plugins')
subdir('core')
subdir('study')
subdir('report')
subdir('api')
subdir('cli')

api_library = static_library('api', results_sources, report_sources, api_sources,
                             c_args: '-DPLUGINS_FROM_LIBRARY="elsewise"', dependencies: core,
                             pic: true)

program = declare_dependency(
  link_with: static_library('program', study_sources, cli_sources, link_with: api_library,
                            c_args: '-DPLUGINS_FROM_PROGRAM="@0@"'.format(plugins_from_program),
                            dependencies: core),
  include_directories: include_directories('.'),
  dependencies: core,
)

# These two stand at the top of the build tree, beside the plugins folder.
elsewise = executable('elsewise', 'cli/main.c', dependencies: program, install: true,
                      install_dir: program_folder)
libelsewise = shared_library('elsewise',
  link_whole: api_library,
  dependencies: core,
  link_args: static_sdk_args,
  soversion: 1,
  install: true,
  install_dir: library_folder,
)

if package == 'python'
  subdir('bindings/python')
elif package == 'none'
  subdir('packaging')
  subdir('tests')
  subdir('tests/fuzz')
endif
