project('noise', 'c', default_options: ['buildtype=release'])

# A plugin's arguments must follow the plugin, so both go in c_args.
plugin = dependency('gpuloop').get_variable(pkgconfig: 'plugin')

executable('noise', 'main.c', 'field.c',
  c_args: ['-fplugin=' + plugin, '-fplugin-arg-gpuloop-fp=libm'],
  dependencies: meson.get_compiler('c').find_library('m'))
