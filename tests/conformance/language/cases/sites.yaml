# Kinds of code that public control repositories, and the modules that they pin, turned out to hold.
- name: a-provider-adds-attributes-to-its-type
  manifest: |
    Package { channel => 'stable' }
    package { 'editor': }
    lamp { 'desk': colour => 'amber', level => 3 }
    notify { 'r': message => Lamp['desk']['colour'] }
  files: &providers
    modules/store/lib/puppet/provider/package/store.rb: |
      Puppet::Type.type(:package).newparam(:channel)
      Puppet::Type.type(:package).provide(:store) do
        confine exists: '/nowhere'
      end
    modules/lamps/lib/puppet/type/lamp.rb: |
      Puppet::Type.newtype(:lamp) do
        newparam(:name)
      end
    modules/dimmers/lib/puppet/provider/lamp/dimmer.rb: |
      class Puppet::Type::Lamp
        newparam(:colour)
        newproperty :level do
          desc 'How bright it is.'
        end
        # newparam(:flicker)
      end
      Puppet::Type.type(:lamp).provide(:dimmer) {}

- name: a-provider-adds-nothing-by-a-comment
  manifest: |
    lamp { 'desk': flicker => true }
  mentions: [flicker]
  files: *providers

- name: a-provider-adds-nothing-to-another-type
  manifest: |
    lamp { 'desk': channel => 'stable' }
  mentions: [channel]
  files: *providers

- name: a-function-works-out-symbolic-modes
  manifest: |
    $changes = ['u+rwX,g+rX,o-rwx', 'a=r', '=', 'go=u', 'g=u-w, o=', 'u+s,g-s', 'o+s', 'u+t', '+x', 'u=g,g=u', '0750', 'u-X', '99', '', 'u', 'u+q']
    notify { 'changed': message => $changes.map |$change| { [0640, 02751].map |$mode| { keys::mode($change, $mode) } } }
    notify { 'read': message => ['0644', '644', 420, 'u=rw,go=r', 'u=rw,', '888', 'rw', ''].map |$mode| { keys::mode($mode) } }
  files:
    modules/keys/lib/puppet/functions/keys/mode.rb: |
      Puppet::Functions.create_function(:'keys::mode') do
        def initialize(*)
          super
          require 'puppet/util/symbolic_file_mode'
          extend Puppet::Util::SymbolicFileMode
        end

        def mode(change, before = nil)
          return [valid_symbolic_mode?(change), normalize_symbolic_mode(change), display_mode(change.to_s)] unless before

          [false, true].map { |directory| symbolic_mode_to_int(change, before, directory).to_s(8) }
        rescue Puppet::Error
          'refused'
        end
      end

- name: a-bare-optional-parameter-takes-anything
  manifest: |
    class agent (Optional $version = undef, Optional $port = 8140, Optional $proxy = undef) { }
    define job (Optional $a, Array[Optional] $b, Hash[String, Optional] $c, Struct[{k => Optional}] $d) { }
    class { 'agent': version => '7.1.0' }
    job { 'j': a => 'x', b => [1, 'y'], c => { 'k' => true }, d => { 'k' => [1] } }
    notify { 'r': message => [inline_epp('<%- | Optional $v | -%><%= $v %>', { 'v' => 3 }), String < Optional, Optional < Any, 1 =~ Optional] }

- name: a-bare-optional-excuses-nothing-around-it
  manifest: |
    define job (Array[Optional, 2] $steps) { }
    job { 'j': steps => ['only'] }
  mentions: [steps]

- name: a-bare-optional-in-a-function-takes-only-undef
  manifest: |
    function show(Optional $value) { $value }
    notify { 'r': message => show('x') }
  mentions: [value]
