require 'digest'

module Puppet
  module Util
    # Digests of text and of files, in hexadecimal.
    module Checksums
      extend Bunraku::Incomplete
      extend self

      { md5: Digest::MD5, sha1: Digest::SHA1, sha256: Digest::SHA256, sha384: Digest::SHA384, sha512: Digest::SHA512 }.each do |name, digest|
        define_method(name) { |content| digest.hexdigest(content) }
        define_method("#{name}_file") { |path| digest.file(path).hexdigest }
      end
    end
  end
end
