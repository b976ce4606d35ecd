module Puppet
  module Pops
    module Parser
      extend Bunraku::Incomplete

      # Runs text as code of the Puppet language.
      class EvaluatingParser
        include Bunraku::Incomplete::Instances
        extend Bunraku::Incomplete

        def self.singleton() new end

        def evaluate_string(scope, text, _file = nil)
          Bunraku::Changes.report
          Bunraku::Changes.watch(Bunraku::Channel.ask('scope', 'evaluate', scope.bunraku_frame, text))
        end
      end
    end
  end
end
