-- Text that Markdown shows as it is. An underscore inside a word means nothing, so it stays.
regexp_replace(regexp_replace(regexp_replace(regexp_replace($text,
    '[\\`*\[\]<>|~&$$]', '\\\0', 'g'),
    '\b_+|_+\b', '\\\0', 'g'),
    '\r\n|[\r\n]', '<br>', 'g'),
    '\p{Cc}', ' ', 'g')
