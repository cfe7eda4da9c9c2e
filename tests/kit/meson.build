test_sources += {'kit': files('abi.c', 'broken.c', 'layout.c', 'shipped.c', 'templates.c')}
foreach name : ['broken', 'broken_check', 'untidy']
  plugins += shared_module(name, 'plugins' / name + '.c', name_prefix: '', dependencies: sdk)
endforeach
