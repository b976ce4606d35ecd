# The parts of Puppet's Ruby API that modules use. Whatever is missing here raises Bunraku::Unsupported.
module Puppet
  PUPPETVERSION = Bunraku::PUPPET_VERSION

  module Util; end
  module Parser; end

  module Pops
    module Types; end
  end

  def self.version() PUPPETVERSION end
  def self.minor_version() PUPPETVERSION[/\d+\.\d+/] end
end

# Where modules keep their helpers.
module PuppetX; end

%w[
  core_extensions errors logging settings context features util serialization execution file_system
  rich_values times semantic_version data_types type resource catalog environment scope template_wrapper
  loaders functions legacy_functions lookup
].each { |part| require_relative part }

module Puppet
  autoload :HTTP, "#{__dir__}/http"
  autoload :Network, "#{__dir__}/http"
  Util.autoload :SymbolicFileMode, "#{__dir__}/file_modes"
  Util.autoload :Checksums, "#{__dir__}/checksums"
  Pops.autoload :MergeStrategy, "#{__dir__}/merge_strategy"
  Pops.autoload :Parser, "#{__dir__}/evaluating_parser"

  [
    self, Util, Util::Execution, Util::Json, Util::Log, Util::Package, Util::Platform, Util::Yaml, FileSystem, Module, Node::Environment,
    Node::Facts, Parser, Parser::Files, Pops, Pops::Loaders, Pops::Types, Pops::Types::TypeAsserter
  ].each { |namespace| namespace.extend(Bunraku::Incomplete) }
end

# So that a plugin's `module Puppet` opens this one.
Bunraku::Code::PluginFile::Puppet = Puppet
