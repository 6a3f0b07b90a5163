// Has mongodb-schema read a whole collection, and prints how often it found each field, as JSON.
// Usage: node mongodb_schema.js URI DATABASE COLLECTION
const { MongoClient } = require("mongodb");
const { parseSchema } = require("mongodb-schema");

function addCounts(holder, counts) {
  for (const field of holder.fields ?? []) counts[field.path.join(".")] = field.count;
  for (const part of holder.fields ?? holder.types ?? []) addCounts(part, counts);
  return counts;
}

async function main([uri, database, collection]) {
  const client = new MongoClient(uri);
  const schema = await parseSchema(client.db(database).collection(collection).find());
  console.log(JSON.stringify(addCounts(schema, {})));
  await client.close();
}

main(process.argv.slice(2));
