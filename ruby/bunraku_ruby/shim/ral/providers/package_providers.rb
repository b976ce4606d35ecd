# The package providers that modules take for parents. The agent applies `provider => gem` and the others itself.

Puppet::Type.type(:package).provide(:gem, parent: Puppet::Provider::Package::Targetable) do
  has_features :versionable, :install_options, :uninstall_options, :targetable
  has_command(:gemcmd, 'gem') { is_optional }

  class << self
    def provider_command() command(:gemcmd) end

    def execute_gem_command(program, arguments, variables = {})
      validate_command(program)
      variables = { 'HOME' => ENV.fetch('HOME', nil) }.merge(variables)
      execute([program, *arguments], failonfail: true, combine: true, custom_environment: variables)
    end

    def instances(program = nil)
      program ||= provider_command or return []
      gemlist(command: program, local: true).map { |gem| new(gem.merge(command: program)) }
    end

    # With `justme`, only that gem.
    def gemlist(options)
      arguments = ['list', options[:local] ? '--local' : '--remote']
      arguments += ['--source', options[:source]] if options[:source]
      arguments << "\\A#{options[:justme]}\\z" if options[:justme]
      gems = execute_gem_command(options[:command] || provider_command, arguments).lines.filter_map { |line| gemsplit(line) }
      options[:justme] ? gems.first : gems
    end

    def gemsplit(line)
      gem, versions = line.match(/\A(\S+)\s+\((.+)\)/)&.captures
      gem && { name: gem, ensure: versions.split(/,\s*/).map { |each| each.delete_prefix('default: ').split.first }, provider: name }
    end
  end

  def query() self.class.gemlist(command: resource_or_provider_command, justme: resource[:name], local: true) end
  def update() install(false) end
  def install_options() join_options(resource[:install_options]) end
  def uninstall_options() join_options(resource[:uninstall_options]) end

  def latest
    self.class.gemlist(command: resource_or_provider_command, justme: resource[:name], source: resource[:source])&.dig(:ensure, 0)
  end

  # Whether an installed version meets a requirement such as `~> 2.1`.
  def insync?(installed)
    require 'rubygems'
    wanted = Gem::Requirement.new(resource[:ensure].split(','))
    Array(installed).grep(String).any? { |version| wanted.satisfied_by?(Gem::Version.new(version)) }
  end

  def install(with_version = true)
    version = with_version && resource[:ensure].is_a?(String) ? ['-v', resource[:ensure]] : []
    run_gem('install', *install_options, *version, '--no-document', *origin)
  end

  def uninstall() run_gem('uninstall', '--executables', '--all', resource[:name], *uninstall_options) end

  private

  def origin
    case (source = resource[:source])
    when nil then [resource[:name]]
    when %r{\Afile://} then [source.delete_prefix('file://')]
    when %r{\A\w+://} then ['--source', source, resource[:name]]
    else [source]
    end
  end

  # `gem` can report an error and still exit with 0.
  def run_gem(*arguments)
    output = self.class.execute_gem_command(resource_or_provider_command, arguments)
    fail "gem #{arguments.first} failed: #{output.strip}" if output.include?('ERROR')
  end
end

Puppet::Type.type(:package).provide(:pip, parent: Puppet::Provider::Package::Targetable) do
  has_features :versionable, :install_options, :targetable

  class << self
    def cmd() %w[pip pip-python] end
    def provider_command() Array(cmd).filter_map { |program| which(program) }.first end

    def instances(program = nil)
      program ||= provider_command or return []
      execute([program, 'list', '--format=freeze'], failonfail: true).lines.filter_map { |line| parse(line) }.map { |each| new(each) }
    end

    def parse(line)
      package, version = line.strip.match(/\A([^=]+)===?([^=]+)\z/)&.captures
      package && { name: package, ensure: version, provider: name }
    end
  end

  def query
    wanted = normalized(resource[:name])
    self.class.instances(program).find { |each| normalized(each.name) == wanted }&.properties
  end

  def latest() pip('index', 'versions', resource[:name])[/\((.+?)\)/, 1] end
  def update() install end
  def uninstall() pip('uninstall', '-y', '-q', resource[:name]) end
  def install_options() join_options(resource[:install_options]) end

  def install
    version = resource[:ensure] if resource[:ensure].is_a?(String)
    wanted = resource[:source] ? "#{[resource[:source], *version].join('@')}#egg=#{resource[:name]}" : [resource[:name], *version].join('==')
    pip('install', '-q', *install_options, *('--upgrade' if resource[:ensure] == :latest), wanted)
  end

  private

  def normalized(name) name.sub(/\[.*\]/, '').downcase.gsub(/[-_.]+/, '-') end
  def program() resource_or_provider_command.tap { |found| self.class.validate_command(found) } end
  def pip(*arguments) execute([program, *arguments]) end
end

Puppet::Type.type(:package).provide(:pip3, parent: :pip) do
  has_features :versionable, :install_options, :targetable

  def self.cmd() %w[pip3] end
end

Puppet::Type.type(:package).provide(:puppet_gem, parent: :gem) do
  has_features :versionable, :install_options, :uninstall_options

  def self.provider_command() File.join(RbConfig::CONFIG['bindir'], 'gem') end
end
