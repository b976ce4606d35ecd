# Runs small programs in stock Puppet, and prints what each gave.
# Reads {environmentpath, modulepath, compiles: [{facts, programs}]}, and writes one list of outcomes for each compile.
require 'json'
require 'tmpdir'
require 'puppet'

job = JSON.parse($stdin.read)
scratch = Dir.mktmpdir
Puppet.initialize_settings(%w[confdir codedir vardir logdir rundir publicdir].flat_map { |d| ["--#{d}", "#{scratch}/#{d}"] })
Puppet[:environmentpath] = job['environmentpath']
Puppet[:basemodulepath] = job['modulepath']
Puppet::Util::Log.newdestination("#{scratch}/log")
PARSER = Puppet::Pops::Parser::EvaluatingParser.new

# The form in which differential.py compares values. An array or hash that occurs again is given by its number.
def outline(value, seen, scope)
  case value
  when nil, true, false then value.inspect
  when Integer then ['integer', value.to_s]
  when Float then ['float', value.to_s]
  when String then ['string', value.unpack1('H*')]
  when Puppet::Pops::Types::PSensitiveType::Sensitive then ['sensitive', outline(value.unwrap, seen, scope)]
  when Array, Hash
    return ['again', seen[value]] if seen.key?(value)

    seen[value] = seen.size
    return ['array', value.map { |item| outline(item, seen, scope) }] if value.is_a?(Array)

    ['hash', value.map { |key, item| [outline(key, {}.compare_by_identity, scope), outline(item, seen, scope)] }]
  else ['other', PARSER.evaluator.string(value, scope)]
  end
end

def outcome(program, compiler)
  scope = compiler.topscope
  known = compiler.resources.size
  value = scope.with_local_scope({}) { PARSER.evaluate_string(scope, program) }
  declared = compiler.resources.drop(known).map do |resource|
    # Puppet would refuse an unknown parameter only at the end of the compile.
    resource.parameters.each_key { |name| resource.validate_parameter(name) }
    given = resource.parameters.to_h { |name, parameter| [name.to_s, parameter.value] }.compact
    [resource.ref, resource.virtual? == true, resource.exported? == true, given.sort.to_h]
  end
  { value: outline([value, declared], {}.compare_by_identity, scope) }
rescue StandardError, ScriptError => e
  { error: e.message.dup.force_encoding('UTF-8').scrub[0, 300] }
end

environments = Puppet::Environments::Cached.new(
  Puppet::Environments::Directories.new(job['environmentpath'], [job['modulepath']])
)
environment = Puppet.override(environments: environments) { environments.get!('production') }
outcomes = Puppet.override(environments: environments, current_environment: environment, rich_data: true) do
  job['compiles'].map do |compile|
    node = Puppet::Node.new('web01.example.test', environment: environment)
    node.fact_merge(Puppet::Node::Facts.new(node.name, compile['facts']))
    compiler = Puppet::Parser::Compiler.new(node)
    results = nil
    compiler.define_singleton_method(:create_settings_scope) {} # It is slow, and no program reads it.
    # The programs stand in for the main manifest, and nothing after it needs to run.
    catch(:done) do
      compiler.define_singleton_method(:evaluate_main) do
        super()
        results = compile['programs'].map { |program| outcome(program, self) }
        throw :done
      end
      compiler.compile
    end
    results
  end
end
puts JSON.generate(outcomes, max_nesting: false)
FileUtils.remove_entry(scratch)
