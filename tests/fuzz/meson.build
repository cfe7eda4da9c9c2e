# Without libFuzzer the targets are only compiled, so that they keep up with the code they test.
fuzz_targets = ['csv', 'idx', 'model', 'npy', 'pipeline', 'statistics']
foreach name : fuzz_targets
  sources = files(name + '.c', 'fuzz.c')
  if get_option('fuzz')
    executable('fuzz-' + name, sources, dependencies: [program, families],
               link_args: '-fsanitize=fuzzer')
  elif get_option('tests').allowed()
    static_library('fuzz-' + name, sources, dependencies: [program, families])
  endif
endforeach
