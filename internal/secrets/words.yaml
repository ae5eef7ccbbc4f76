# A setting's value is secret if its name has one of these words...
secret_words:
  [key, apikey, token, secret, password, passwd, passphrase, pass, pwd, pw, credential, credentials, auth, authtoken, private, salt, dsn, cookie, signature, pin]

# ...or one of these inside a word, as in PGPASSWORD...
secret_parts: [password, passwd, secret, token, apikey]

# ...unless the name ends in one of these. Then only a random-looking value is.
setting_words:
  [host, hostname, port, user, username, name, region, zone, bucket, path, file, dir, url, uri, endpoint, domain, server, env, environment,
   mode, level, type, method, algorithm, backend, provider, driver, model, version, image, tag, email, prefix, header, timeout, ttl, expiry,
   expires, length, enabled, id, database, db, schema, namespace, cluster, context, locale, timezone, format, scope, audience, issuer]

# Never a secret, whatever the setting.
ordinary:
  [localhost, production, development, staging, postgres, postgresql, password, database, username, administrator, undefined, disabled,
   required, optional, "12345678", "123456789", "1234567890", notsecret, insecure]

# A value with one of these in it, or like your-api-key, is waiting to be filled in.
placeholders: [changeme, change_me, change-me, replace_me, replace-me, replaceme, placeholder, xxxxxx, "${", "{{", "******"]

# Whole lines that anyone might write, and so tell nothing of the file that has them.
boilerplate:
  - '[^\pL\pN]*'
  - '(import|from|#include|using|use|package) [\w.,:*<>"/ ()]+;?'
  - '#!.*|# -\*-.*|<\?xml .*'
  - '(return|raise|yield|break|continue)( \w+)?;?'
  - '(except( \w+( as \w+)?)?|finally):'
  - 'if __name__ == .__main__.:'
  - 'def (__\w+__|main)\((self)?\)( -> \w+)?:'
  - '@[\w.]+'
  - 'super\(\)\.__init__\(\)'
  - 'log(ger)? = logging\.getLogger\(__name__\)'
