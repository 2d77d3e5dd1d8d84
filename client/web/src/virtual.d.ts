/** See `emergencyFacts` in vite.plugins.ts. */
declare module "virtual:emergency" {
  const facts: { signs: string[]; numbers: Record<string, string> };
  export default facts;
}
