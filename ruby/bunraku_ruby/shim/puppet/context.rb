# `Puppet.lookup`: the objects that Puppet keeps for whatever code is running.
module Puppet
  @overrides = {}

  class << self
    def lookup(key)
      return @overrides[key] if @overrides.key?(key)

      case key
      when :global_scope then Parser::Scope.top
      when :current_environment then Node::Environment.instance
      when :environments then Environments.new
      when :loaders then Pops::Loaders.new
      when :trusted_information then Node.instance.trusted_information
      when :ssl_context then HTTP::Client.own_context
      else block_given? ? yield : raise(Bunraku::Unsupported, "Puppet.lookup(#{key.inspect})")
      end
    end

    def override(bindings, _description = '')
      before = @overrides
      @overrides = before.merge(bindings)
      yield
    ensure
      @overrides = before
    end

    def runtime
      Hash.new { |_, key| raise Bunraku::Unsupported, "Puppet.runtime[#{key.inspect}]" }
          .merge(http: HTTP::Client.new, facter: Facter)
    end
  end
end
