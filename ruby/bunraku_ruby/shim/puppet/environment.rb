module Puppet
  # One module of the environment.
  class Module
    include Bunraku::Incomplete::Instances

    attr_reader :name, :path

    def self.find(name, _environment = nil)
      path = Bunraku::Channel.ask('code', 'module', name.to_s)
      path && new(name.to_s, path)
    end

    def initialize(name, path)
      @name = name
      @path = path
    end

    { file: 'files', template: 'templates', manifest: 'manifests', plugin: 'lib' }.each do |kind, folder|
      define_method(kind) { |relative| [File.join(path, folder, *relative)].find { |each| File.exist?(each) } }
      define_method("#{kind}s?") { File.exist?("#{path}/#{folder}") }
      define_method("#{kind}s") { "#{path}/#{folder}" }
    end

    %w[version author license source summary description project_page dependencies].each do |key|
      define_method(key) { metadata[key] }
    end

    def plugin_directory() plugins end
    def metadata_file() "#{path}/metadata.json" end
    def metadata() @metadata ||= File.file?(metadata_file) ? JSON.parse(File.read(metadata_file, encoding: 'BOM|UTF-8')) : {} end
    def has_metadata?() !metadata.empty? end
    def forge_name() metadata['name']&.sub('-', '/') end
    def environment() Node::Environment.instance end
    def modulepath() File.dirname(path) end
    def to_s() "Module #{name}(#{path})" end
  end

  # The node that the catalog is for.
  class Node
    include Bunraku::Incomplete::Instances
    extend Bunraku::Incomplete

    Facts = Struct.new(:name, :values)
    Trusted = Struct.new(:authenticated, :certname, :extensions, :hostname, :domain, :external, keyword_init: true) do
      def to_h() super.transform_keys(&:to_s) end
    end

    def self.instance() @instance ||= allocate end
    def initialize(*) raise Bunraku::Unsupported, 'Puppet::Node.new' end

    def name() variable('trusted', 'certname') end
    def facts() Facts.new(name, variable('facts')) end
    def trusted_data() variable('trusted') end
    def trusted_information() Trusted.new(**trusted_data.transform_keys(&:to_sym)) end
    def server_facts() variable('server_facts') end
    def parameters() Bunraku::Channel.ask('code', 'node parameters') end
    def classes() Bunraku::Channel.ask('code', 'node classes') end
    def environment() Environment.instance end
    def environment_name() environment.name end

    private

    def variable(name, *keys)
      value = Parser::Scope.top.lookupvar(Bunraku::Path.new(name, *keys))
      keys.empty? ? value : value.dig(*keys)
    end

    # The environment of the compile.
    class Environment
      include Bunraku::Incomplete::Instances

      Configuration = Struct.new(:path_to_env)

      def self.instance() @instance ||= new end

      def to_s() Bunraku::Channel.ask('code', 'environment') end
      def name() to_s.to_sym end
      alias to_sym name
      def module(name) Puppet::Module.find(name) end
      def modules() Bunraku::Channel.ask('code', 'modules').map { |name, path| Puppet::Module.new(name, path) } end
      def module_by_forge_name(name) modules.find { |each| each.forge_name == name } end
      def modulepath() layout['modulepath'].select { |folder| File.directory?(folder) } end
      def full_modulepath() layout['modulepath'] end
      def manifest() layout['manifest'] end
      def configuration() Configuration.new(layout['root']) end
      def [](setting) Puppet[setting] end
      def loaders() Pops::Loaders.new end
      def known_resource_types() self end
      def find_hostclass(name) Resource::Type.find(name, :hostclass) end
      alias hostclass find_hostclass
      def find_definition(name) Resource::Type.find(name, :definition) end
      alias definition find_definition

      private

      def layout() Bunraku::Channel.ask('code', 'layout') end
    end
  end

  # `Puppet.lookup(:environments)`, which here holds only the compile's.
  class Environments
    include Bunraku::Incomplete::Instances

    def get(name)
      own = Node::Environment.instance
      name.to_s == own.to_s ? own : raise(Bunraku::Unsupported, "Reading another environment (#{name})")
    end
    alias get! get
  end

  module Parser
    module Files
      def self.find_file(name, *) Bunraku::Channel.ask('code', 'module file', name.to_s, 'files') end
      def self.find_template(name, *) Bunraku::Channel.ask('code', 'module file', name.to_s, 'templates') end
    end
  end
end
