# Stands in for Puppet and Facter, so that modules' Ruby code runs without them. See interpreter.py.
#
# bunraku/ has the machinery and the operations that Python calls. puppet/ and facter/ have what modules see.

module Bunraku
  SHIM = __dir__
  PUPPET_VERSION = ARGV.shift
end

require 'json'
require 'English'
require 'socket.so' # Without the Ruby half of the library, which is slow to load.
require 'rbconfig' # Ruby's own libraries count on RubyGems to have loaded it.
%w[
  bunraku/unsupported bunraku/channel bunraku/values bunraku/changes bunraku/libraries bunraku/code bunraku/file_access
  bunraku/outside puppet/base facter/base
  bunraku/operations bunraku/fork_server
].each { |part| require_relative part }

Bunraku::ForkServer.new($stdin.dup, Integer(ARGV.shift)).serve
